c = get_config()  # noqa: F821 (nbgrader provides it)

c.CourseDirectory.course_id = "forward-forward"
# Seconds for one cell. nbgrader's own 30 would cut short a lab's training on a busy machine.
c.Execute.timeout = 300
# On a shared server, name a folder that you and the students can all write to.
# c.Exchange.root = "/srv/nbgrader/exchange"
