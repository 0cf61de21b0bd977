defaults: [command, new_images, _self_]
model: ???
images: ???
output: null # standard output
