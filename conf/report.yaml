defaults: [results, display, _self_]
