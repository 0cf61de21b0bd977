# @package _global_
views: {name: plain}
transformer: {name: images}
classifier: {name: auto, effort: normal} # or quick, or thorough
