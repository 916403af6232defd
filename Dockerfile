# Untested.
FROM python:3.13-slim

COPY pyproject.toml README.md /source/
COPY streamlp /source/streamlp
RUN pip install --no-cache-dir /source && rm -r /source \
    && useradd --create-home streamlp && install -d -o streamlp -m 700 /state

USER streamlp
ENV NUMBA_CACHE_DIR=/home/streamlp/kernels
# Compiled now, so that a container starts in seconds on the kind of processor that built it.
RUN python -c "from streamlp.service.state.live_graph import warm_up; warm_up()"

VOLUME /state
ENTRYPOINT ["streamlp"]
