# A general model: EfficientNet-B0, frozen, with a projection distilled into CLIP's space,
# and CLIP ViT-B/32 as the tagger.
int8: true
general: true
default_labels: indoor
held_out: 0.1
text_stage: {epochs: 25, learning_rate: 0.003, batch: 512}
fusion_stage: {epochs: 100}
image_stage: {epochs: 12, learning_rate: 0.001, batch: 256, weight_decay: 0.05}
