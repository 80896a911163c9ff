# For trying it out: nothing here has a password, so every port stays on loopback.
# docker compose -f deploy/compose.yaml up
name: stagewatch

x-stagewatch: &stagewatch
  build: { context: .., dockerfile: deploy/Dockerfile }
  read_only: true
  tmpfs: [/tmp]

services:
  elasticsearch:
    image: elasticsearch:${STACK_VERSION:-8.19.4}
    environment:
      discovery.type: single-node
      xpack.security.enabled: 'false'
      ES_JAVA_OPTS: -Xms1g -Xmx1g
    ports: ['127.0.0.1:9200:9200']
    volumes: ['indices:/usr/share/elasticsearch/data']
    healthcheck:
      test: [CMD, curl, -fs, 'http://localhost:9200/_cluster/health?wait_for_status=yellow']
      interval: 5s
      retries: 60

  kibana:
    image: kibana:${STACK_VERSION:-8.19.4}
    depends_on:
      elasticsearch: { condition: service_healthy }
    environment:
      ELASTICSEARCH_HOSTS: http://elasticsearch:9200
      # Kibana's rules need one.
      XPACK_ENCRYPTEDSAVEDOBJECTS_ENCRYPTIONKEY: ${KIBANA_ENCRYPTION_KEY:-only-for-trying-it-out-on-loopback}
    ports: ['127.0.0.1:5601:5601']
    healthcheck:
      test: [CMD, curl, -fs, 'http://localhost:5601/api/status']
      interval: 5s
      retries: 120

  stagewatch:
    <<: *stagewatch
    command: [serve, /logs]
    environment:
      STAGEWATCH_ELASTICSEARCH: http://elasticsearch:9200
      STAGEWATCH_ALLOW_UNAUTHENTICATED: 'true'
      STAGEWATCH_PUBLIC_URL: http://localhost:7420
    ports: ['127.0.0.1:7420:7420']
    volumes: ['journal:/data', '${LOGS:-../examples}:/logs:ro']

  dashboards:
    <<: *stagewatch
    command: [kibana, install, --url, 'http://kibana:5601']
    depends_on:
      kibana: { condition: service_healthy }
    healthcheck: { disable: true }

volumes:
  indices:
  journal:
