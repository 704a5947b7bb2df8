"""FunASR model folders with tiny random weights, laid out as the hubs lay theirs out.

Only the last layer is set, so that the real network gives a chosen answer whatever it hears.
"""

import copy
import io
import json

NINE = ["生气/angry", "厌恶/disgusted", "恐惧/fearful", "开心/happy", "中立/neutral", "其他/other", "难过/sad"]
NINE += ["吃惊/surprised", "<unk>"]
_FRONTEND = {"frontend": "WavFrontend", "frontend_conf": {"fs": 16000, "n_mels": 80, "lfr_m": 7, "lfr_n": 6}}
_STACK = {"attention_heads": 2, "linear_units": 32, "num_blocks": 1, "kernel_size": 11}
_NO_DROPS = {"start_drop_path_rate": 0.0, "end_drop_path_rate": 0.0}


def sensevoice(folder, says=None):
    """With `says` None, the last layer stays random too."""
    import sentencepiece

    folder.mkdir(parents=True)
    piece, vocabulary = (says or "x").replace(" ", "▁"), io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["the quick brown fox jumps over the lazy dog"]),
        model_writer=vocabulary,
        model_type="char",
        user_defined_symbols=[piece],
        minloglevel=2,
    )
    (folder / "spectok.bpe.model").write_bytes(vocabulary.getvalue())
    config = _FRONTEND | {
        "model": "SenseVoiceSmall",
        "model_conf": {},
        "encoder": "SenseVoiceEncoderSmall",
        "encoder_conf": _STACK | {"output_size": 16, "tp_blocks": 0},
        "tokenizer": "SentencepiecesTokenizer",
        "tokenizer_conf": {"bpemodel": None},
    }
    answer = {sentencepiece.SentencePieceProcessor(model_proto=vocabulary.getvalue()).piece_to_id(piece): 9}
    files = {"tokenizer_conf": {"bpemodel": "spectok.bpe.model"}, "frontend_conf": {"cmvn_file": _means(folder)}}
    return _save(folder, config, files, "ctc.ctc_lo", answer if says else None)


def paraformer(folder, says):
    """It repeats the one character, as often as its random predictor asks."""
    folder.mkdir(parents=True)
    (folder / "tokens.json").write_text(json.dumps(["<blank>", "<s>", "</s>", says, "<unk>"]))
    config = _FRONTEND | {
        "model": "Paraformer",
        "model_conf": {"ctc_weight": 0.0},
        "encoder": "SANMEncoder",
        "encoder_conf": _STACK | {"output_size": 16, "input_layer": "pe"},
        "decoder": "ParaformerSANMDecoder",
        "decoder_conf": _STACK | {"att_layer_num": 1},
        "predictor": "CifPredictorV2",
        "predictor_conf": {"idim": 16, "l_order": 1, "r_order": 1, "threshold": 1.0, "tail_threshold": 0.45},
        "tokenizer": "CharTokenizer",
        "tokenizer_conf": {"unk_symbol": "<unk>", "split_with_space": True},
    }
    return _save(folder, config, {"tokenizer_conf": {"token_list": "tokens.json"}}, "decoder.output_layer", {3: 9})


def emotion2vec(folder, labels, logits):
    """With `logits` None, the last layer stays random too."""
    folder.mkdir(parents=True)
    (folder / "tokens.txt").write_text("\n".join(labels), encoding="utf-8")
    audio = _NO_DROPS | {
        "feature_encoder_spec": "[(16,10,5),(16,8,8),(16,8,8)]",
        "extractor_mode": "layer_norm",
        "decoder": {"decoder_dim": 16, "decoder_groups": 1, "decoder_kernel": 3, "decoder_layers": 1}
        | {"projection_layers": 1, "projection_ratio": 2.0},
        "local_grad_mult": 1.0,
        "conv_pos_width": 5,
        **dict.fromkeys(["conv_pos_depth", "conv_pos_groups", "prenet_depth"], 1),
        **dict.fromkeys(["conv_pos_pre_ln", "use_alibi_encoder", "learned_alibi"], False),
        **dict.fromkeys(["num_extra_tokens", "prenet_layerdrop", "prenet_dropout"], 0),
    }
    shape = _NO_DROPS | {
        **{"embed_dim": 16, "num_heads": 2, "depth": 1, "mlp_ratio": 2.0, "norm_eps": 0.001},
        **{"norm_affine": True, "normalize": True, "layer_norm_first": False, "end_of_block_targets": False},
        **dict.fromkeys(["encoder_dropout", "attention_dropout", "activation_dropout"], 0.0),
        **dict.fromkeys(["post_mlp_drop", "dropout_input"], 0.0),
        "modalities": {"audio": audio},
    }
    config = {"model": "Emotion2vec", "model_conf": shape, "tokenizer": "CharTokenizer"}
    config["tokenizer_conf"] = {"unk_symbol": "<unk>", "split_with_space": True}
    answer = logits and {labels.index(label): logit for label, logit in logits.items()}
    return _save(folder, config, {"tokenizer_conf": {"token_list": "tokens.txt"}}, "proj", answer)


def _means(folder):
    lines = [f"<{name}> 560 560\n<LearnRateCoef> 0 [ {'0.5 ' * 560}]\n" for name in ("AddShift", "Rescale")]
    (folder / "am.mvn").write_text("".join(lines))
    return "am.mvn"


def _save(folder, config, files, last_layer, biases):
    import torch
    from funasr import AutoModel

    arguments = copy.deepcopy(config)
    for section, names in files.items():
        arguments[section] |= {key: str(folder / name) for key, name in names.items()}
    weights = AutoModel.build_model(**arguments, device="cpu", ncpu=1)[0].state_dict()
    if biases is not None:
        weights[f"{last_layer}.weight"].zero_()
        weights[f"{last_layer}.bias"].zero_()[list(biases)] = torch.tensor(list(biases.values()), dtype=torch.float32)
    # The published emotion2vec weights lack this decoder too.
    torch.save({name: value for name, value in weights.items() if ".AUDIO.decoder." not in name}, folder / "model.pt")
    (folder / "config.yaml").write_text(json.dumps(config))
    metas = {"init_param": "model.pt", "config": "config.yaml", **files}
    (folder / "configuration.json").write_text(json.dumps({"file_path_metas": metas}))
    return folder
