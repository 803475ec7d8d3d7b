description: Yoon's mix, small enough for the controller itself or for an emulated host
extends: yoon
parameters: {file_mb: 16, groups: 2, preload: 16, tree: /usr}
heavy: false
