import re
from pathlib import Path

from setuptools import find_packages, setup

PROJECT_DIRECTORY = Path(__file__).parent
PACKAGE_SOURCE = (PROJECT_DIRECTORY / "modeling_tgdga/__init__.py").read_text(encoding="utf-8")
(VERSION,) = re.findall(r'__version__ = "(.+)"', PACKAGE_SOURCE)

SERVING_REQUIREMENTS = ["fastapi>=0.171", "prometheus-client>=0.27", "python-multipart>=0.0.38", "uvicorn>=0.59"]

setup(
    name="tgdga",
    version=VERSION,
    description="Summarize chats and document clusters on your own machine, with Transformers models",
    long_description=(PROJECT_DIRECTORY / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    # The code and tgdga-minutes are Apache-2.0. The other bundled weights are for non-commercial research only.
    license_expression="Apache-2.0 AND LicenseRef-Research-Only-Weights",
    license_files=["LICENSE", "LICENSE-WEIGHTS"],
    classifiers=["Programming Language :: Python :: 3", "Topic :: Text Processing :: Linguistic", "Typing :: Typed"],
    python_requires=">=3.11",
    packages=find_packages(include=["modeling_tgdga*"]),
    package_data={
        "modeling_tgdga": [
            "py.typed",
            "finetuning/augmentation/*.txt",
            "finetuning/augmentation/*.yaml",
            "publishing/*.jinja",
            "reporting/templates/*",
            "serving/templates/*",
        ],
        "modeling_tgdga.hub": ["checkpoints/*/*"],
    },
    entry_points={"console_scripts": ["tgdga = modeling_tgdga.cli:main"]},
    install_requires=[
        "accelerate>=1.16",
        "charset-normalizer>=3.4",
        "cmarkgfm>=2025.10.22",
        "datasets>=5.2",
        "evaluate>=0.4.6",
        "filelock",
        "huggingface_hub>=2.10",
        "iso639-lang>=2.6",
        "jinja2",
        "llvmlite>=0.50,<0.51",  # the kernels name intrinsics whose signatures change between versions
        "lxml>=6",
        "matplotlib",
        "nltk",
        "numpy",
        "peft>=0.22",
        "py3langid>=0.4",  # earlier versions store their model as a pickle
        "pydantic>=2",
        "pypdf[crypto]>=7.5",
        "python-docx>=1.2",
        "regex",
        "rouge-score>=0.1.2",
        "ruamel.yaml>=0.18",
        "safetensors",
        "scikit-learn>=1.5",
        "snowballstemmer>=3",
        "striprtf>=0.0.29",
        "threadpoolctl",
        "tokenizers",
        "torch>=2.13,<3",  # the upper bounds guard the private hooks that CONTRIBUTING.md lists
        "tqdm",
        "trafilatura>=2",
        "transformers>=5.27,<6",
        "webencodings",
        "wrapt",
        "xxhash",
    ],
    extras_require={
        "serving": SERVING_REQUIREMENTS,
        "dev": [
            *SERVING_REQUIREMENTS,
            "hypothesis",
            "import-linter",
            "langchain-huggingface",
            "mkdocs>=1.6,<2",
            "mkdocstrings[python]",
            "mypy",
            "playwright",
            "pytest",
            "pytest-xdist",
            "ray[data]",
            "ruff",
            "torch==2.13.0",
            "types-tqdm",
        ],
        "benchmarks": ["ctranslate2"],
        "baselines": ["sumy"],
    },
)
