# The toolchain, the libraries, and the independent readers that the tests use.
# ./dev makes the environment from this file and updates it when the file changes.
name: skep
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Toolchain
  - cxx-compiler=2.0.0
  - gxx=15.3.0
  - sysroot_linux-64=2.17  # The oldest glibc that skep runs on.
  - cmake=4.4.4
  - ninja=1.13.2
  - ccache=4.14
  - mold=2.40.4
  - pkg-config=0.29.2
  - clang-tools=22.1.0
  - clang-22=22.1.0  # clang-tidy needs its built-in headers.
  # Libraries
  - libarrow=25.0.0
  - libparquet=25.0.0
  - libthrift=0.22.0
  - libboost-headers=1.91.0  # Thrift's headers include them.
  - orc=2.3.1
  - isa-l=2.32.1
  - zlib-ng=2.3.3
  - librdkafka=2.14.1
  - aws-sdk-cpp=1.11.833
  - libcurl=8.23.0
  - krb5=1.22.2
  - cyrus-sasl=2.1.28
  - prometheus-cpp=1.3.0
  - cpp-httplib=0.43.2
  - simdjson=4.6.11
  - nlohmann_json=3.12.0
  - cli11=2.7.2
  - tomlplusplus=3.3.0
  - libprotobuf=7.35.1
  - fmt=12.2.0
  - libduckdb=1.5.1
  - icu=78.3
  - pcre2=10.47
  - xxhash=0.8.3
  - gperftools=2.18.1
  - openssl=3.6.5
  - nanobind=2.12.0
  - scikit-build-core=1.1.1
  - gtest=1.18.0
  # Tests, benchmarks and linters
  - python=3.12
  - pyarrow=25.0.0
  - python-duckdb=1.5.1
  - duckdb-cli=1.5.1
  - pandas=3.0.6
  - fastparquet=2025.12.0
  - polars=1.44.2
  - pyspark=4.1.2
  - python-confluent-kafka=2.14.0
  - cramjam=2.11.0  # This and the next are codecs for fastavro.
  - zstandard=0.25.0
  - fastavro=1.12.1  # This and the next four are for confluent-kafka's Avro serializer.
  - attrs=26.1.0
  - authlib=1.6.9
  - cachetools=7.2.1
  - httpx=0.28.1
  - protobuf=7.35.1  # This and the next are for its Protobuf serializer.
  - googleapis-common-protos=1.75.5
  - prometheus_client=0.26.0
  - boto3=1.43.107
  - moto=5.1.22
  - python-gssapi=1.12.0
  - minio-server=2025.01.20.14.49.07
  - psutil=7.2.2
  - pytest=9.1.1
  - pytest-xdist=3.8.0
  - ruff=0.16.9
  - mypy=1.20.0
