# The image has only the program, the libraries that it loads, and their data. It has no shell.
ARG BASE=debian:12-slim
FROM ${BASE} AS build

COPY scripts/install-packages /source/scripts/
RUN /source/scripts/install-packages build
COPY . /source
RUN make -C /source && /source/scripts/container-root /image

FROM scratch
COPY --from=build /image/root /
COPY --from=build --chown=10001:10001 /image/state /var/lib
USER 10001:10001
WORKDIR /var/lib/bida
VOLUME /var/lib/bida

# Any address but loopback needs tokens, so the server does not start without BIDA_SET_TOKENS.
ENV PATH=/usr/bin BIDA_SET_LISTEN=0.0.0.0:8740 BIDA_SET_STORE=sqlite:/var/lib/bida/bida.db
EXPOSE 8740
HEALTHCHECK --interval=10s --timeout=5s --start-period=1m CMD ["bida", "health"]
ENTRYPOINT ["bida"]
CMD ["serve"]
