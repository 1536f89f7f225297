# For `snakemake --sdm conda`, in the jobs that run a sentence model: what tagging needs, and the extra `embeddings`.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - backports.zstd==1.9.0
      - filelock==4.7.0
      - llvmlite==0.50.0
      - numba==0.68.1
      - numpy==2.4.6
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - PyYAML==6.0.5
      - scipy==1.17.1
      - xopen==2.1.0
      - torch==2.13.0
      - transformers==5.27.1
