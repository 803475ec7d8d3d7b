- name: Collect and verify the host's runs
  jitterlab.lab.campaign_host: {state: collected}

- name: Judge and store the runs
  jitterlab.lab.campaign_host: {state: published}
  register: __published
