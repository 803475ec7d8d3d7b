description: The mix of `yoon-light`, writing to RAM and walking /sys. It keeps off the disk
parameters: {file_mb: 16, groups: 2, preload: 16}
settle: 500ms
jobs:
  - tool: command
    # The file is unlinked before it is written, so none stays behind however the load ends.
    args:
      - sh
      - -c
      - >-
        file=$(mktemp -p /dev/shm) && exec >"$file" && rm "$file" &&
        exec dd if=/dev/zero bs=1M count="$0" status=none
      - "{file_mb}"
    repeat: true
  - tool: command
    # 124 is timeout's word that it cut the round short.
    args: [sh, -c, 'timeout 5 hackbench --groups "$0" || [ $? = 124 ]', "{groups}"]
    needs: [hackbench]
    repeat: true
  - tool: command
    args: ping -q -f -l {preload} -s 10 127.0.0.1
    needs: [ping]
    user: root
  - tool: command
    # du exits with 1 when it was refused a folder.
    args: [sh, -c, 'du -sx /sys 2>/dev/null || [ $? = 1 ]']
    repeat: true
