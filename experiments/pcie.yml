# The inventory describes the client's card. These are the registers of QEMU's edu device:
#   uio: {device_file: /dev/uio0, registers: {doorbell: "0x60:1", status: "0x24:1", reply: "0x64:1"}}
description: From a card's doorbell to its interrupt and the reply, on the interrupt and by polling
probe: {transport: uio, period: 1ms, timeout: 100ms, priority: 80, lock_memory: true}
duration: 10s
matrix:
  poll: ["off", 5us]
  load: [idle, stress]
