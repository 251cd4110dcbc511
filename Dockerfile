# `docker build -t tfkiln .` makes an image with the tools and the Python package.
# `docker build --target packages --output dist .` copies out the wheel and the archive.

FROM debian:12 AS build
COPY . /tfkiln
RUN /tfkiln/dev wheel && /tfkiln/dev dist

FROM scratch AS packages
COPY --from=build /tfkiln/dist/ /

FROM python:3.12-slim
RUN --mount=from=packages,target=/packages pip install --no-cache-dir /packages/*.whl
CMD ["tf-run", "--help"]
