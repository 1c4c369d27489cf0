# The full image has the compiler that SQLite's binding needs where no prebuilt one can be fetched.
FROM node:24-bookworm AS modules
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --omit=dev --ignore-scripts \
 && npm rebuild better-sqlite3 \
 && node -e "new (require('better-sqlite3'))(':memory:')" \
 && find node_modules/better-sqlite3/build node_modules/better-sqlite3/deps ! -type d ! -name better_sqlite3.node -delete

FROM node:24-bookworm AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY tsconfig.json build.ts ./
COPY src src
RUN npm run build

FROM node:24-bookworm-slim
# The link puts the default dataDir, `data` beside the config file, on the volume.
RUN install -d -o 1000 -g 1000 -m 0700 /var/lib/outrigger \
 && mkdir /etc/outrigger \
 && ln -s /var/lib/outrigger /etc/outrigger/data \
 && ln -s /app/dist/cli/outrigger.cjs /usr/local/bin/outrigger
WORKDIR /app
COPY --from=modules /app/node_modules node_modules
COPY package.json ./
COPY config config
COPY docker/healthcheck.js docker/
COPY --from=build /app/dist dist

ENV NODE_ENV=production OUTRIGGER_CONFIG=/etc/outrigger/outrigger.yaml
WORKDIR /etc/outrigger
# A number, so that Kubernetes can check runAsNonRoot.
USER 1000:1000
VOLUME /var/lib/outrigger
EXPOSE 4100 4101
HEALTHCHECK --interval=10s --timeout=5s --start-period=10s CMD ["node", "/app/docker/healthcheck.js"]
ENTRYPOINT ["outrigger"]
CMD ["serve"]
