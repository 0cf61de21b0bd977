defaults: [command, new_images, _self_]
model: ???
images: null # whose classes to explain; null draws only the filters
count: 4 # of the first images
output: null # a .png, .pdf or .svg; null is the model's name with .png added
