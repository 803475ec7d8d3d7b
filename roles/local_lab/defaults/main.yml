local_lab_name: jitterlab
local_lab_campaign: ""
local_lab_process: 0
