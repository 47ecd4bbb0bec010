# docker build -t REGISTRY/baton:VERSION .
FROM node:24-slim AS build
WORKDIR /baton
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit

FROM node:24-slim
WORKDIR /baton
COPY --from=build /baton/package.json ./
COPY --from=build /baton/node_modules node_modules
COPY --from=build /baton/dist dist
USER 1000:1000
EXPOSE 8080
ENTRYPOINT ["node", "/baton/dist/baton.js"]
CMD ["serve", "--listen=:8080"]
