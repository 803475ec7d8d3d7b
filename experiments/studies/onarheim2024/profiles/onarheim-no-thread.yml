description: Onarheim's kernel, with GPIO edges handled in the hard interrupt (IRQF_NO_THREAD)
extends: onarheim-kernel
settings:
  kernel.patches: [gpio-no-thread]
