- name: Check that the host has these CPUs and interrupts
  jitterlab.lab.tuning_preflight:
    section: irq
    interface: "{{ irq_interface | default(omit) }}"
    settings:
      irq_cpu: "{{ irq_cpu | default(omit) }}"
      irq_priority: "{{ irq_priority | default(omit) }}"
      other_irq_cpus: "{{ irq_other_cpus | default(omit) }}"
      irqbalance: "{{ irq_balance | default(omit) }}"
      napi_cpu: "{{ irq_napi_cpu | default(omit) }}"
      napi_priority: "{{ irq_napi_priority | default(omit) }}"
    more_settings: "{{ irq_settings | default(omit) }}"
  register: __irq_plan

- name: Stop irqbalance, pin the interrupts and set their threads' priority
  jitterlab.lab.tuning:
    section: irq
    interface: "{{ irq_interface | default(omit) }}"
    settings: "{{ __irq_plan.settings }}"
