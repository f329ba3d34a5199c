# An image of a game from `shardless new`; docs/guide/deployment.md has the commands.

FROM debian:12-slim AS engine
COPY . /shardless
RUN /shardless/run package && apt-get install -y --no-install-recommends dpkg-dev /shardless/build/packages/*.deb

# `--build-context game=FOLDER` puts your own in its place.
FROM scratch AS game
COPY examples/starter /

FROM engine AS build
COPY --from=game / /game
RUN cmake -S /game -B /built -DCMAKE_BUILD_TYPE=Release && cmake --build /built --parallel "$(nproc)" --target server bot
RUN cd /built && mkdir debian && touch debian/control && \
    dpkg-shlibdeps -O server bot /usr/bin/shardless | cut -d = -f 2- >libraries && test -s libraries

FROM debian:12-slim
COPY --from=build /built/libraries /tmp/libraries
RUN apt-get update && apt-get satisfy -y --no-install-recommends ca-certificates curl "$(cat /tmp/libraries)" && rm -r /var/lib/apt/lists
COPY --from=build /built/server /built/bot /usr/bin/shardless /usr/local/bin/
USER nobody
WORKDIR /tmp
EXPOSE 7777/udp 8080
ENTRYPOINT ["server"]
