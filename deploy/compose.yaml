# One NATS server, two workers and a gateway; docs/guide/deployment.md has the commands.
name: shardless

x-game: &game
  build:
    context: ..
    dockerfile: deploy/Dockerfile
    additional_contexts:
      game: ${GAME_FOLDER:-../examples/starter}
  # All processes of a cluster must be one build.
  image: shardless-game
  pull_policy: never
  # With `on-failure`, Docker would leave it down after a reboot.
  restart: unless-stopped
  # Time for a snapshot.
  stop_grace_period: 60s
  healthcheck:
    test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8080/readyz"]
    interval: 5s
    retries: 12

services:
  # It has no password, so its port is not published.
  nats:
    image: nats:2.10-alpine
    command: [--config=/etc/game/nats.conf, --store_dir=/data, --addr=0.0.0.0, --port=4222, --http_port=8222]
    restart: unless-stopped
    volumes: [world:/data, "./nats.conf:/etc/game/nats.conf:ro"]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8222/healthz"]
      interval: 2s
      retries: 30

  worker:
    <<: *game
    command: ["--cluster=nats://nats:4222/game", --http-port=8080, --log-format=json]
    deploy:
      replicas: 2
    depends_on:
      nats: { condition: service_healthy }

  gateway:
    <<: *game
    command:
      - --cluster=nats://nats:4222/game
      - --role=gateway
      - --bind=0.0.0.0
      - --port=7777
      - --http-port=8080
      - --public-address=${PUBLIC_ADDRESS:-127.0.0.1}
      - --key-file=/run/secrets/key
      - --log-format=json
    ports: ["7777:7777/udp", "8080:8080"]
    secrets: [key]
    depends_on:
      worker: { condition: service_healthy }

secrets:
  key:
    environment: GAME_KEY

volumes:
  world:
