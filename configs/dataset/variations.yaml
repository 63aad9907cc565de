# Documents with their variants. For your own, see datasets/variations/README.md.
documents: ${shipped:variations/documents.jsonl}
