description: The gaps that firmware or a hypervisor leaves, which no tuning closes
probe: {mode: noise, priority: 80, deadline: 1ms}
duration: 2m
