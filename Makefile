# A thin front for the CMake presets. Each target first installs the Debian packages that it lacks.
.PHONY: demo classify build test python sanitize lint format generate install fuzz synth route baremetal \
        release clean-roots clean help

PREFIX ?= /usr/local
ARCH = armhf aarch64
DIGITS = examples/digits
RESNET = build/resnet18
# The demo leaves out the RTL, which is slow to build, but never takes it from a build that has it.
CONFIGURE_ONCE = test -f build/build.ninja || cmake --preset demo --log-level=WARNING

demo: ## Build the model and the tools, and run the examples
	@tools/setup.sh model onnx
	$(CONFIGURE_ONCE)
	cmake --build --preset demo
	build/bin/lstm
	build/bin/gemm
	build/bin/vtakit infer $(DIGITS)/digits.onnx $(DIGITS)/samples.npy --labels $(DIGITS)/labels.txt

classify: ## Classify PHOTO=FILE with a pretrained ResNet-18, which is downloaded once
	@test -f "$$PHOTO" || { echo "name a JPEG or PNG file: make classify PHOTO=cat.jpg" >&2; exit 2; }
	@tools/setup.sh model onnx
	$(CONFIGURE_ONCE)
	cmake --build build --target vtakit
	@$(MAKE) --no-print-directory $(RESNET)/resnet18.int8.onnx
	build/bin/vtakit infer $(RESNET)/resnet18.int8.onnx "$$PHOTO" --labels $(RESNET)/labels.txt

$(RESNET)/resnet18.int8.onnx:
	@tools/setup.sh venv
	build/venv/bin/pip install --quiet huggingface_hub safetensors
	cmake -B build --log-level=WARNING -DVTAKIT_PYTHON=ON
	cmake --build build --target vtakit_python
	PYTHONPATH=build/python build/venv/bin/python examples/python/resnet18.py $(RESNET)

build: ## Build everything: the RTL, SystemC and the tests too
	@tools/setup.sh model onnx test
	cmake --preset default --log-level=WARNING
	cmake --build --preset default

test: build ## Run the tests
	ctest --preset default

python: ## Build the Python package, for PYTHONPATH=build/python
	@tools/setup.sh model onnx test venv
	cmake --preset default --log-level=WARNING -DVTAKIT_PYTHON=ON
	cmake --build build --target vtakit_python

sanitize: ## Run the tests under AddressSanitizer and UndefinedBehaviorSanitizer
	@tools/setup.sh model onnx test
	cmake --preset sanitize --log-level=WARNING
	cmake --build --preset sanitize
	ctest --preset sanitize

lint: build python ## Run the formatters' checks and the linters
	@tools/setup.sh lint venv
	.ci/lint

format: ## Format the C++ and the Python
	@tools/setup.sh lint venv
	git ls-files '*.cpp' '*.hpp' '*.c' '*.h' | xargs clang-format -i
	build/venv/bin/ruff format

generate: build ## Rewrite the files that follow from the ISA tables
	cmake --build build --target generate

install: build ## Install the command, the libraries and the CMake package under PREFIX
	cmake --install build --prefix "$(PREFIX)"

fuzz: build ## Compare the reference, the model and the RTL for a minute
	build/bin/vtakit fuzz --exact --seconds 60

synth: ## Estimate the cores' resources and logic depth with Yosys
	@tools/setup.sh model onnx test synth
	cmake --preset default --log-level=WARNING
	cmake --build build --target synth

route: ## Place and route small cores on an ECP5, and print their clocks and worst paths
	@tools/setup.sh model onnx test synth route
	cmake --preset default --log-level=WARNING
	cmake --build build --target route

baremetal: ## Boot the bare-metal LSTM on QEMU's Zynq, with the model as its FPGA
	@tools/setup.sh model baremetal
	$(CONFIGURE_ONCE)
	cmake --build build --target baremetal

release: ## Cross-compile and check archives and wheels for PYNQ 3 boards, in dist/
	@tools/setup.sh model venv cross cache
	for arch in $(ARCH); do tools/release.sh $$arch && tests/install/check_release.py $$arch || exit; done

clean-roots: ## As root, follow the README and install with pip, each on a bare Debian 13
	@tools/setup.sh roots
	tests/install/in-clean-root trixie tests/install/follow_readme.sh
	tests/install/in-clean-root trixie tests/install/follow_pip.sh

clean: ## Remove all builds
	rm -rf build build-*

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 14
