description: Yoon's untuned loop, on the PREEMPT_RT kernel
extends: rt
