# What cannot run beside the other checks: the real Elasticsearch and the real Kibana.
name: Elastic

on:
  push: { branches: [main] }
  pull_request:

permissions:
  contents: read

jobs:
  servers:
    name: Servers suite on Elasticsearch ${{ matrix.version }}
    runs-on: ubuntu-22.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix: { version: [8.19.4, 9.1.5] }
    env:
      STACK_VERSION: ${{ matrix.version }}
      ELASTICSEARCH_HOME: /opt/elasticsearch
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 24, cache: npm }
      - uses: mamba-org/setup-micromamba@v2
      - run: npm ci
      # The rig has a network of its own, so it runs the server itself and not in a container.
      - name: Unpack Elasticsearch
        run: |
          sudo docker cp "$(docker create "elasticsearch:$STACK_VERSION"):/usr/share/elasticsearch" "$ELASTICSEARCH_HOME"
          sudo chown -R nobody "$ELASTICSEARCH_HOME"
      - run: sudo -E env "PATH=$PATH" test/rigs/install
      - run: sudo -E env "PATH=$PATH" npm run test:servers

  kibana:
    name: Dashboards in Kibana ${{ matrix.version }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix: { version: [8.19.4, 9.1.5] }
    env:
      STACK_VERSION: ${{ matrix.version }}
      COMPOSE_FILE: deploy/compose.yaml
    steps:
      - uses: actions/checkout@v4
      - run: docker compose up --build --wait kibana stagewatch
      - name: Install twice, since the second time replaces
        run: docker compose run --rm dashboards && docker compose run --rm dashboards
      - name: Find them, and the examples' timelines
        run: |
          curl -fsS 'http://localhost:5601/api/saved_objects/_find?type=dashboard' | jq -e '.total == 4'
          curl -fsS http://localhost:7420/api/v1/submissions | jq -e '.items | length > 0'
      - if: failure()
        run: docker compose logs
