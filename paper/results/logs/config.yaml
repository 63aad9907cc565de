seed: 0
saved: outputs/saved
data: data
size:
  _target_: experiments.size.Size
  documents: null
  ratios:
  - 0.1
  - 0.2
  - 0.3
  - 0.4
  - 0.5
  - 0.6
  - 0.7
  - 0.8
  - 0.9
  - 1.0
  pairs: null
  values: 40
  prompts: null
  runs: 10
  temperatures:
  - 0.0
  - 0.1
  - 0.2
  - 0.3
  - 0.4
  - 0.5
  - 0.6
  - 0.7
  - 0.8
  - 0.9
  - 1.0
  records: null
  resamples: 2000
dataset:
  logs: data/runs
  sources:
    abstracts_temperature:
      repository: Roverlucas/genai-reproducibility-protocol
      commit: fb0be7699b56339fec1c6b57e0455983247ebcbd
      licence: CC BY 4.0
      credit: Rover, Bacalhau, de Azevedo, Siqueira and Tadano
    frameworks_ner:
      repository: stephenleo/llm-structured-output-benchmarks
      commit: 8090959b6219e24a256adb3f75e29b231af812e7
      licence: Apache-2.0
      credit: Marie Stephen Leo
    pm25_studies:
      repository: Roverlucas/llm-evidence-synthesis-reproducibility
      commit: dac65dd2b5f22da99d5293ae5a05382ecb33170e
      licence: MIT
      credit: Lucas Rover
    tau_airline_gpt4o:
      repository: sierra-research/tau-bench
      commit: 59a200c6d575d595120f1cb70fea53cef0632f6b
      licence: MIT
      credit: Sierra
embedder:
  name: Xenova/all-MiniLM-L6-v2
metric:
  default:
    _target_: experiments.metrics.of_sted
    settings:
      _target_: sted.Settings
      embedder: Xenova/all-MiniLM-L6-v2
study:
  _target_: experiments.studies.logs.run
  logs: data/runs
  sources:
    abstracts_temperature:
      repository: Roverlucas/genai-reproducibility-protocol
      commit: fb0be7699b56339fec1c6b57e0455983247ebcbd
      licence: CC BY 4.0
      credit: Rover, Bacalhau, de Azevedo, Siqueira and Tadano
    frameworks_ner:
      repository: stephenleo/llm-structured-output-benchmarks
      commit: 8090959b6219e24a256adb3f75e29b231af812e7
      licence: Apache-2.0
      credit: Marie Stephen Leo
    pm25_studies:
      repository: Roverlucas/llm-evidence-synthesis-reproducibility
      commit: dac65dd2b5f22da99d5293ae5a05382ecb33170e
      licence: MIT
      credit: Lucas Rover
    tau_airline_gpt4o:
      repository: sierra-research/tau-bench
      commit: 59a200c6d575d595120f1cb70fea53cef0632f6b
      licence: MIT
      credit: Sierra
  metrics:
    default:
      _target_: experiments.metrics.of_sted
      settings:
        _target_: sted.Settings
        embedder: Xenova/all-MiniLM-L6-v2
  size:
    _target_: experiments.size.Size
    documents: null
    ratios:
    - 0.1
    - 0.2
    - 0.3
    - 0.4
    - 0.5
    - 0.6
    - 0.7
    - 0.8
    - 0.9
    - 1.0
    pairs: null
    values: 40
    prompts: null
    runs: 10
    temperatures:
    - 0.0
    - 0.1
    - 0.2
    - 0.3
    - 0.4
    - 0.5
    - 0.6
    - 0.7
    - 0.8
    - 0.9
    - 1.0
    records: null
    resamples: 2000
  options: {}
