# A broker and the service on one machine. Untested.
#
#   export STREAMLP_TOKEN=$(openssl rand -hex 16)
#   docker compose up
#   streamlp produce FILE --brokers 127.0.0.1:9092 --topic messages --speed 3600
services:
  kafka:
    image: apache/kafka:4.4.0
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_LISTENERS: INSIDE://:19092,OUTSIDE://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    healthcheck:
      # Healthy once the input topic exists.
      test: >-
        /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092
        --create --if-not-exists --topic messages --partitions 4
      start_period: 1m
      start_interval: 3s
      interval: 1m

  streamlp:
    build: .
    depends_on:
      kafka: { condition: service_healthy }
    command: >-
      serve --brokers kafka:19092 --topic messages --output-topic predictions
      --state /state --host 0.0.0.0 --port 8000 --advertise http://127.0.0.1:8000
    environment:
      STREAMLP_TOKEN: ${STREAMLP_TOKEN:?set STREAMLP_TOKEN to 16 or more characters}
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["state:/state"]
    restart: unless-stopped
    stop_grace_period: 30s

volumes:
  kafka:
  state:
