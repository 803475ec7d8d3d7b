- name: Remove the kernels that this role installed
  jitterlab.lab.kernel_removal:
