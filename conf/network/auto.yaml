# @package _global_
views: {name: plain}
network: {name: images}
classifier: {name: auto, effort: normal} # or quick, or thorough
