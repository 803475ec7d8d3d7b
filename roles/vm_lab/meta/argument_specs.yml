argument_specs:
  up:
    short_description: Start a QEMU guest for every host of the inventory's benches
    options:
      vm_lab_dir: &folder
        description: The lab's own folder, for disks, consoles and the SSH configuration.
        type: path
        required: true
      vm_lab_kind:
        description: The guests' architecture, firmware, boot loader and services.
        type: str
        choices: [minimal, realistic, systemd-boot, arm64]
        default: minimal
      vm_lab_card:
        description: The test link's card. By default, the kind's own.
        type: str
        choices: ["", virtio, e1000e]
        default: ""
      vm_lab_release: &release
        description: The Debian release, 12 or 13.
        type: int
        default: 12
      vm_lab_cpus:
        description: CPUs of each guest.
        type: int
        default: 2
      vm_lab_memory_mib:
        description: Memory of each guest.
        type: int
        default: 1024
      vm_lab_lifetime:
        description: The guests end by themselves after this long. Their disks stay.
        type: str
        default: 24h
      vm_lab_packages: &packages
        description: More Debian packages for the repository.
        type: list
        elements: str
        default: []
      vm_lab_preinstalled:
        description: Start with the RT kernel and load tools installed, still booting stock.
        type: bool
        default: false
      vm_lab_edu:
        description: Give each guest QEMU's edu device, a PCI card to try the uio transport on.
        type: bool
        default: false
      vm_lab_devices:
        description: >-
          Give each client and server the edu card as /dev/uio0 and, whenever its kernel has
          gpio-sim, /dev/gpiochip0 with a wire from line 0 to the other's line 1.
        type: bool
        default: false
      vm_lab_mirror: &mirror
        description: A Debian mirror's URL. By default, the one that the controller's apt uses.
        type: str
        default: ""
  down:
    short_description: End the guests and delete their disks
    options:
      vm_lab_dir: *folder
  repository:
    short_description: Fill a folder with the packages that Debian hosts without internet need
    options:
      vm_lab_repository_dir:
        description: A new or empty folder on the controller.
        type: path
        required: true
      vm_lab_repository_architecture:
        description: The hosts' Debian architecture.
        type: str
        choices: [amd64, arm64, armhf]
        default: amd64
      vm_lab_release: *release
      vm_lab_packages: *packages
      vm_lab_mirror: *mirror
