"""LeetCode's linked lists and trees, and the helpers by which tests build and compare them."""


class ListNode:
    def __init__(self, val: object = 0, next: "ListNode | None" = None) -> None:
        self.val = val
        self.next = next


class TreeNode:
    def __init__(
        self, val: object = 0, left: "TreeNode | None" = None, right: "TreeNode | None" = None
    ) -> None:
        self.val = val
        self.left = left
        self.right = right


def list_node(values: "list[object]") -> "ListNode | None":
    head = None
    for value in reversed(values):
        head = ListNode(value, head)
    return head


def tree_node(values: "list[object]") -> "TreeNode | None":
    """Build a tree from its values, a level at a time, with None where a child is missing."""
    nodes = [None if value is None else TreeNode(value) for value in values]
    children = iter(nodes[1:])
    for node in nodes:
        if node is not None:
            node.left, node.right = next(children, None), next(children, None)
    return nodes[0] if nodes else None


def is_same_list(first: "ListNode | None", second: "ListNode | None") -> bool:
    while first is not None and second is not None and first.val == second.val:
        first, second = first.next, second.next
    return first is None and second is None


def is_same_tree(first: "TreeNode | None", second: "TreeNode | None") -> bool:
    pairs = [(first, second)]
    while pairs:
        one, other = pairs.pop()
        if one is not None and other is not None and one.val == other.val:
            pairs += [(one.left, other.left), (one.right, other.right)]
        elif one is not None or other is not None:
            return False
    return True
