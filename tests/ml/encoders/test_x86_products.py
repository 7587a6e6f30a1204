"""Without VNNI, the 8-bit product keeps its sums in 16 bits. Inputs chosen to overflow them must not."""

import numpy as np
import pytest
import torch

from fewlabels_ml.encoders.checkpoint import Linear
from fewlabels_ml.encoders.x86.formats import GROUP, aligned, pack_narrow, round_up
from fewlabels_ml.encoders.x86.instructions import available_instruction_sets


def product(inputs, weight, zero_level, isa):
    from fewlabels_ml.encoders.x86.compiler import Program
    from fewlabels_ml.encoders.x86.matmul import linear
    from fewlabels_ml.encoders.x86.rows import quantize_narrow

    (rows, width), outputs, program = inputs.shape, len(weight), Program(isa)
    packed = pack_narrow(Linear(torch.tensor(weight), torch.zeros(outputs)), zero_level, isa)
    result = np.zeros((rows, outputs), np.float32)
    source, levels, steps = (program.address_of(aligned(inputs)) for _ in range(3))
    quantize_narrow(program, source, levels, steps, rows=rows, width=width, zero_level=zero_level)
    rest = map(program.address_of, (packed.levels, packed.steps, packed.bias, result))
    linear(program, levels, steps, *rest, rows=rows, inputs=width, outputs=outputs, wide=False, finish="add")
    program.compile()(0)
    return result


@pytest.mark.parametrize("isa", available_instruction_sets(), ids=lambda isa: isa.engine)
@pytest.mark.parametrize("zero_level", [64, 128])
def test_inputs_that_line_up_with_the_weights_give_the_right_product(zero_level, isa):
    random, width = np.random.default_rng(0), 6 * GROUP
    # From one large entry to all entries equal: a row and its own copy give the largest sum there can be.
    patterns = [(np.arange(width) < count) * 1.0 for count in range(1, width + 1, 2)]
    patterns += [random.choice([-1.0, 1.0], width) for _ in range(16)]
    patterns += [random.normal(size=width) for _ in range(16)]
    weight = np.array(patterns, np.float32)
    inputs = np.concatenate([weight, -weight, 1e-3 * weight, 1e4 * weight, 0 * weight, np.abs(weight)])
    inputs = np.resize(inputs, (round_up(len(inputs), isa.tile_rows), width))

    errors = np.abs(product(inputs, weight, zero_level, isa) - inputs @ weight.T)
    assert (errors <= 0.06 * np.outer(np.linalg.norm(inputs, axis=1), np.linalg.norm(weight, axis=1))).all()
