"""Read and cut an ONNX graph with protobuf alone, which comes with ONNX Runtime. `onnx` is an extra."""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

_Field = descriptor_pb2.FieldDescriptorProto
_FLOAT = 1

# The fields of onnx.proto that are needed, with their numbers. A list marks one that repeats.
# Protobuf carries all others through unchanged.
_MESSAGES: dict[str, dict[str, tuple[int, str | list[str]]]] = {
    "Model": {"graph": (7, "Graph")},
    "Graph": {"node": (1, ["Node"]), "initializer": (5, ["Tensor"]), "input": (11, ["Value"])},
    "Node": {"input": (1, ["string"]), "output": (2, ["string"]), "op_type": (4, "string")},
    "Tensor": {"dims": (1, ["int64"]), "name": (8, "string"), "raw_data": (9, "bytes")},
    "Value": {"name": (1, "string"), "type": (2, "Type")},
    "Type": {"tensor_type": (1, "TensorType")},
    "TensorType": {"elem_type": (1, "int32")},
}


def parse_model(serialised: bytes) -> Any:
    schema = descriptor_pb2.FileDescriptorProto(name="onnx")
    for name, fields in _MESSAGES.items():
        message = schema.message_type.add(name=name)
        for field_name, (number, kind) in fields.items():
            field = message.field.add(name=field_name, number=number, label=_Field.LABEL_OPTIONAL)
            if isinstance(kind, list):
                field.label, (kind,) = _Field.LABEL_REPEATED, kind
            if kind in _MESSAGES:
                field.type_name = kind
            else:
                field.type = _Field.Type.Value(f"TYPE_{kind.upper()}")
    classes = message_factory.GetMessages([schema], descriptor_pool.DescriptorPool())
    return classes["Model"].FromString(serialised)


def replace_input(graph: Any, name: str, last: Any) -> None:
    """Drop the input `name` and the nodes from it up to `last`, whose result becomes an input instead."""
    reached = {name}
    # ONNX lists a node after all that it reads.
    for node in list(graph.node[: list(graph.node).index(last) + 1]):
        if reached.intersection(node.input):
            reached.update(node.output)
            graph.node.remove(node)
    graph.input.remove(next(value for value in graph.input if value.name == name))
    graph.input.add(name=last.output[0]).type.tensor_type.elem_type = _FLOAT
