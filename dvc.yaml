# From the campaigns in data/raw to data/results. Measuring is never a stage, because DVC deletes
# a stage's outputs before it runs.
vars:
  - code: src/jitterlab
  - jitterlab: env PATH="$PATH:.venv/bin" PYTHONPATH=src jitterlab

stages:
  campaigns:
    desc: Lists the campaigns with their digests, so that a new one redoes only what it concerns
    cmd: ${jitterlab} results campaigns
    deps:
      - data/raw
      - ${code}/common
      - ${code}/pipeline
      - ${code}/store
      - ${code}/studies/__init__.py
    outs:
      - data/results/campaigns/lists: {cache: false, persist: true}

  reports:
    desc: Writes data/results/CAMPAIGN for each campaign that changed
    cmd: ${jitterlab} results reports
    deps:
      - data/results/campaigns/lists/all.json
      - notebooks
      - ${code}/__init__.py
      - ${code}/_version.py
      - ${code}/ablation.py
      - ${code}/analysis
      - ${code}/api.py
      - ${code}/common
      - ${code}/pipeline
      - ${code}/report
      - ${code}/spikes
      - ${code}/store
      - ${code}/studies/__init__.py
    outs:
      - data/results/campaigns/reports.json: {cache: false, persist: true}
      - data/results/campaigns/metrics: {cache: false}
      - data/results/campaigns/maxima: {cache: false}
      - data/results/campaigns/gaps: {cache: false}

  study:
    foreach: [gutierrez2018, onarheim2024, silva2010, yoon2009]
    do:
      desc: Writes one paper's page, tables and figures, over all its campaigns
      cmd: ${jitterlab} results study ${item}
      deps:
        - data/results/campaigns/lists/${item}.json
        - data/published
        - ${code}/ablation.py
        - ${code}/analysis
        - ${code}/common
        - ${code}/pipeline
        - ${code}/plan/schema.py
        - ${code}/report
        - ${code}/spikes
        - ${code}/store
        - ${code}/studies
        - ${code}/text.py
        - ${code}/yamlfile.py
      params: [params.yaml: null]
      outs:
        - data/results/studies/${item}: {cache: false, persist: true}

  index:
    desc: Counts the verdicts, and links the pages
    cmd: ${jitterlab} results index
    deps:
      - data/results/studies
      - ${code}/pipeline
      - ${code}/studies/index.py
    outs:
      - data/results/README.md: {cache: false}
      - data/results/verdicts.csv: {cache: false}

  notebooks:
    desc: Runs the notebook of each paper whose campaigns changed
    cmd: ${jitterlab} results notebooks
    deps:
      - data/results/campaigns/lists/gutierrez2018.json
      - data/results/campaigns/lists/onarheim2024.json
      - data/results/campaigns/lists/silva2010.json
      - data/results/campaigns/lists/yoon2009.json
      - data/published
      - notebooks
      - ${code}/__init__.py
      - ${code}/_version.py
      - ${code}/ablation.py
      - ${code}/analysis
      - ${code}/api.py
      - ${code}/common
      - ${code}/pipeline
      - ${code}/plan/schema.py
      - ${code}/report
      - ${code}/spikes
      - ${code}/store
      - ${code}/studies
      - ${code}/text.py
      - ${code}/yamlfile.py
    params: [params.yaml: null]
    outs:
      - data/results/notebooks/notebooks.json: {cache: false, persist: true}

metrics:
  - data/results/campaigns/metrics
  - data/results/studies/gutierrez2018/metrics.json
  - data/results/studies/onarheim2024/metrics.json
  - data/results/studies/silva2010/metrics.json
  - data/results/studies/yoon2009/metrics.json

plots:
  - data/results/verdicts.csv:
      {template: bar_horizontal, x: claims, y: verdict, title: Verdicts on the papers' own claims}
  - data/results/campaigns/maxima:
      {template: bar_horizontal_sorted, x: max_us, y: cell, x_label: maximum (us)}
  - data/results/campaigns/gaps:
      {template: bar_horizontal_sorted, x: longest_gap_us, y: cell, x_label: longest gap (us)}
