# JetPack 6 with Humble. The base image has NVIDIA's torch and torchvision, which scripts/setup-env leaves alone.
ARG BASE=nvcr.io/nvidia/pytorch:24.10-py3-igpu
FROM ${BASE}
SHELL ["/bin/bash", "-c"]
ENV DEBIAN_FRONTEND=noninteractive

RUN curl -fsSL https://raw.githubusercontent.com/ros/rosdistro/master/ros.key -o /usr/share/keyrings/ros.gpg \
    && echo "deb [signed-by=/usr/share/keyrings/ros.gpg] http://packages.ros.org/ros2/ubuntu jammy main" \
        >/etc/apt/sources.list.d/ros2.list \
    && apt-get update \
    && apt-get install -y --no-install-recommends ros-humble-ros-base python3-colcon-common-extensions python3-rosdep \
    && rosdep init

WORKDIR /opt/scene_recognition_ros
COPY . .
RUN PIP_NO_CACHE_DIR=1 scripts/in-env scene-recognition download --device cpu --runtime torch && rm -rf /var/lib/apt/lists/*

# ros2 launch shuts its nodes down in order, and so lets the room map be saved, on SIGINT alone.
STOPSIGNAL SIGINT
ENTRYPOINT ["scripts/in-env", "ros2", "launch", "scene_recognition_ros", "indoor.launch.py", "device:=cuda"]
