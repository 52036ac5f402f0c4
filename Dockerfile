# The service alone; a language model runs beside it, behind model.url. See docs/installing.md.
FROM python:3.11-slim-bookworm AS build
COPY . /source
RUN pip wheel --no-cache-dir -c /source/constraints.txt -w /wheels /source \
    && python -m venv /opt/preclean \
    && /opt/preclean/bin/pip install --no-cache-dir --no-index --find-links /wheels preclean

FROM python:3.11-slim-bookworm
COPY --from=build /opt/preclean /opt/preclean
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /var/lib/preclean preclean \
    && install -d -o preclean -g preclean -m 700 /var/lib/preclean /var/cache/preclean

ENV PATH=/opt/preclean/bin:$PATH \
    PIPELINE_LOG_PATH=/var/lib/preclean/pipeline_history.xlsx \
    PRECLEAN_SEAL_KEY_PATH=/var/lib/preclean/seal.key \
    PRECLEAN_CACHE_DIR=/var/cache/preclean \
    HF_HOME=/var/cache/preclean/hub
USER 10001:10001
WORKDIR /var/lib/preclean
VOLUME ["/var/lib/preclean", "/var/cache/preclean"]

# The first start downloads the sentence model.
HEALTHCHECK --interval=30s --timeout=10s --start-period=2m \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8080); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["preclean"]
CMD ["serve", "--config", "/etc/preclean/preclean.toml"]
