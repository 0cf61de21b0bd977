defaults: [command, new_images, _self_]
model: ???
images: ???
top: null # adds this many of the best classes, with their scores, and whether the image is unfamiliar
output: null # standard output
