argument_specs:
  up:
    short_description: Make a namespace for each host of the benches
    options:
      local_lab_name: &name
        type: str
        default: jitterlab
        description: The prefix of the namespaces' names.
      local_lab_process: &process
        type: int
        default: 0
        description: >-
          The process id of the calling playbook. If set, the lab stays up until that playbook
          takes it down, or ends.
  down:
    short_description: Remove the namespaces and the lab's working folder
    options:
      local_lab_name: *name
      local_lab_process: *process
      local_lab_campaign:
        type: str
        default: ""
        description: If set, the lab stays up when another campaign holds it.
