"""SPDX 2.3 documents. Importing this loads spdx-tools, which is slow."""

from mirror.compliance.spdx.writing import single_document, vendored_document, write_shards

__all__ = ["single_document", "vendored_document", "write_shards"]
