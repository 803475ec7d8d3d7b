rt_kernel_flavour: rt
rt_kernel_package_files: []
rt_kernel_build: {}
rt_kernel_build_jobs: 0
