defaults: [command, new_images, _self_]
model: ???
images: null # whose first image's code maps to draw; null is a training image
output: null # a .png, .pdf or .svg; null is the model's name with .png added
