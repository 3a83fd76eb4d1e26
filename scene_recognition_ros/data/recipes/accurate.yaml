# A general model in which both channels share one pass of SigLIP 2.
extends: fast
encoder: timm/ViT-B-16-SigLIP2
backbone: encoder
int8: false
min_trust: 0
views: 0
image_stage: {epochs: 6, learning_rate: 0.0005, batch: 256, weight_decay: 0.1}
