"""Parse text, Python objects and files into the types of `schema`, in linear time and bounded memory."""
