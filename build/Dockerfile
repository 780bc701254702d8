# From the repository's root: docker build -f build/Dockerfile -t dlt:local .
FROM node:24-bookworm-slim AS build
WORKDIR /src
COPY package.json package-lock.json .npmrc ./
COPY build/node build/node
RUN npm ci --include=dev --ignore-scripts
COPY . .
RUN npm run build

FROM debian:bookworm-slim
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates \
  && rm -rf /var/lib/apt/lists/* \
  && useradd --uid 65532 --user-group --home-dir /var/lib/dlt dlt \
  && install -d -o dlt -g dlt /var/lib/dlt /var/cache/dlt
COPY --from=build /src/build/dlt /usr/local/bin/dlt
ENV DLT_HOME=/var/lib/dlt XDG_CACHE_HOME=/var/cache/dlt
USER 65532
WORKDIR /var/lib/dlt
ENTRYPOINT ["dlt"]
