"""A Python target that answers with a Flan-T5 model on one thread of the CPU."""

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from promptlab.record import Reply, Request

REVISIONS = {
    "google/flan-t5-small": "0fc9ddf78a1e988dac52e2dac162b0ede4fd74ab",
    "google/flan-t5-base": "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2",
}

torch.set_num_threads(1)
# Loaded on import, so that no attempt's latency includes the loading.
MODELS = {
    f"{name}@{commit[:7]}": (
        AutoTokenizer.from_pretrained(name, revision=commit),
        AutoModelForSeq2SeqLM.from_pretrained(name, revision=commit),
    )
    for name, commit in REVISIONS.items()
}


def answer(request: Request) -> Reply:
    """The model's answer in capitals, which is how the labels are written."""
    tokenizer, model = MODELS[request.model]
    prompt = tokenizer("\n".join(message["content"] for message in request.messages), return_tensors="pt")
    # The first token starts the decoder, and was not generated.
    tokens = model.generate(**prompt, **request.sampling)[0, 1:]
    return Reply(
        text=tokenizer.decode(tokens, skip_special_tokens=True).upper(),
        ending="stop" if tokens[-1] == tokenizer.eos_token_id else "cut_off",
        model=request.model,
        input_tokens=prompt.input_ids.shape[1],
        output_tokens=len(tokens),
    )
