description: Yoon's Figure 5 (disk writes, hackbench, a loopback ping flood and du), made safe
# The original kills every hackbench on the host, and its preload is above what ping accepts now.
parameters: {file_mb: 1000, groups: 20, preload: 65536, tree: /}
heavy: true
settle: 500ms
jobs:
  - tool: command
    args: dd if=/dev/zero of={scratch}/bigfile bs=1M count={file_mb} status=none
    scratch_mb: "{file_mb}"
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
    args: [sh, -c, 'du -sx "$0" 2>/dev/null || [ $? = 1 ]', "{tree}"]
    repeat: true
