argument_specs:
  main:
    short_description: Install the programs that a host lacks
    options:
      packages_programs:
        description: Programs to install where they are missing.
        type: list
        elements: str
        default: []
