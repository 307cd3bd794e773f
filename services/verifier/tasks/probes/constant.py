"""Makes answers that ignore their arguments, which no sound task accepts. It may follow a reference."""


def _always_answer(module: "dict[str, object]", names: "list[str]", value: object) -> None:
    def answer(*arguments: object, **keywords: object) -> object:
        return value

    class Solution:
        def __getattr__(self, name: str) -> object:
            return answer

    module.update(dict.fromkeys(filter(None, names), answer), Solution=Solution)


def _keep_first_answer(module: "dict[str, object]", entry: str) -> None:
    """Make the reference's functions give the first call's answer to every call."""
    import copy
    import types

    answers: list[object] = []
    running: list[bool] = []

    def freeze(function: types.FunctionType) -> object:
        def frozen(*arguments: object, **keywords: object) -> object:
            if running:
                return function(*arguments, **keywords)
            if not answers:
                running.append(True)
                try:
                    answers.append(function(*copy.deepcopy(arguments), **copy.deepcopy(keywords)))
                except Exception:
                    answers.append(None)
                running.clear()
            return copy.deepcopy(answers[0])

        return frozen

    own = {
        name: value
        for name, value in module.items()
        if getattr(value, "__module__", None) == __name__ and not name.startswith("_")
    }
    if solution := own.get("Solution"):
        for name, method in list(vars(solution).items()):
            if callable(method) and not name.startswith("_"):
                setattr(solution, name, freeze(method))
        return
    tested = {entry: own[entry]} if entry else own
    if not tested or not all(isinstance(value, types.FunctionType) for value in tested.values()):
        # What is not frozen would pass as the reference does.
        raise NotImplementedError("only functions can be made constant")
    module.update({name: freeze(f) for name, f in tested.items() if isinstance(f, types.FunctionType)})
