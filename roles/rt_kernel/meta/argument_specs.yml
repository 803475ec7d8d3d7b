argument_specs:
  main:
    short_description: Install a PREEMPT_RT kernel without making it the default
    options:
      rt_kernel_flavour:
        description: With C(stock) or null there is nothing to install, unless it is to be built.
        type: raw
        choices: [rt, stock, null]
        default: rt
      rt_kernel_package_files:
        description: Kernel packages on the controller, in place of the distribution's RT kernel.
        type: list
        elements: path
        default: []
      rt_kernel_build:
        description: Settings C(kernel.config.NAME), C(kernel.patches) and C(kernel.source) to build from.
        type: dict
        default: {}
      rt_kernel_build_jobs:
        description: How many compilers run at once on the controller. 0 is one for each CPU.
        type: int
        default: 0
  restore:
    short_description: Remove the packages that this role installed
    options: {}
