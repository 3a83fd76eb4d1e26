# The kind of room that the camera is in.

# The label is an answer.
uint8 OK=0
# The view fits no label, or the evidence is too weak.
uint8 UNSURE=1
# No frames arrive, the camera has frozen, or the node has stopped.
uint8 NO_CAMERA=2
# The model is being loaded.
uint8 LOADING=3
# Frames arrive but can't be used, or the model failed. /diagnostics says why.
uint8 ERROR=4

# The stamp and frame of the last image, or the present time where there is none.
std_msgs/Header header
# "unknown" with any status but OK.
string label
# The probability that the label is right; 0 with "unknown".
float32 confidence
uint8 status
# Best first. The scores of all labels add up to 1, also with UNSURE.
SceneScore[] candidates
# What the word sources saw, the surest first.
string[] objects
# The gate: 1 is the image channel alone, 0 the text channel alone.
float32 image_weight
